"""The mutations of absences and saved views."""

import strawberry

from .context import Info
from .declaring import about, gives
from .enums import TaskOrder
from .filters import TaskFilter, translated
from .outcomes import USER_ERRORS, Outcome, UserError, attempt
from .people import Absence, SavedView
from .runtime import DateTime

_USER = "The caller unless one is named, which needs tasks:manage."


@strawberry.input(description="Who stands in, and when.")
class AbsenceSetInput:
    substitute: str = about("Who works the tasks that are assigned to the user by name.")
    starts_at: DateTime | None = about("Now unless a time is given.")
    ends_at: DateTime = about("When the user is back.")
    user: str | None = about(_USER)


@strawberry.input(description="Whose absence to end.")
class AbsenceClearInput:
    user: str | None = about(_USER)


@strawberry.input(description="A view to keep.")
class SavedViewSaveInput:
    id: strawberry.ID | None = about("The view to replace. Without it, a new one is made.")
    name: str = about("Unique among its owner's views.")
    filter: TaskFilter | None = about("Its filter.")
    order_by: TaskOrder = about("Its order.", default=TaskOrder.PRIORITY)
    shared_with_role: str | None = about("One of the caller's roles, or with tasks:manage any.")


@strawberry.input(description="Which view to delete.")
class SavedViewDeleteInput:
    id: strawberry.ID = about("The view.")


@strawberry.type(description="The answer to a change of absence.")
class AbsencePayload:
    result: Absence | None = about("The absence that was set.", name="absence")
    user_errors: list[UserError] = about(USER_ERRORS)


@strawberry.type(description="The answer to saving a view.")
class SavedViewPayload:
    result: SavedView | None = about("The view as saved.", name="savedView")
    user_errors: list[UserError] = about(USER_ERRORS)


@strawberry.type(description="The answer to deleting a view.")
class SavedViewDeletePayload:
    result: strawberry.ID | None = about("The id of the view that is gone.", name="deletedId")
    user_errors: list[UserError] = about(USER_ERRORS)


@strawberry.type
class PersonalCommands:
    @gives(AbsencePayload, "Name a substitute for a period. It replaces the absence set before.")
    async def absence_set(self, info: Info, input: AbsenceSetInput) -> Outcome:
        setting = info.context.caller.set_absence(
            input.substitute, starts_at=input.starts_at, ends_at=input.ends_at, user=input.user
        )
        return await attempt(info, setting)

    @gives(AbsencePayload, "End an absence now, or drop a coming one.")
    async def absence_clear(self, info: Info, input: AbsenceClearInput) -> Outcome:
        return await attempt(info, info.context.caller.clear_absence(user=input.user))

    @gives(SavedViewPayload, "Save a filter and order under a name.")
    async def saved_view_save(self, info: Info, input: SavedViewSaveInput) -> Outcome:
        saving = info.context.caller.save_view(
            input.name,
            translated(input.filter),
            translated(input.order_by),
            shared_with_role=input.shared_with_role,
            id=input.id,
        )
        return await attempt(info, saving)

    @gives(
        SavedViewDeletePayload, "Delete a view. For its owner, and for tasks:manage among those who see it."
    )
    async def saved_view_delete(self, info: Info, input: SavedViewDeleteInput) -> Outcome:
        outcome = await attempt(info, info.context.caller.delete_view(input.id))
        return outcome if outcome.user_errors else Outcome((), input.id)
