import { query } from "../api/client.js";
import { field, options } from "../forms/descriptors.js";
import { askFor } from "../forms/submission.js";
import { inWords, PRIORITIES } from "../ui/badges.js";

const STATUSES = ["OPEN", "COMPLETED", "EXPIRED", "CANCELLED"];

/** Asks for the parts of a TaskFilter that the view leaves open. Each option's value is that part as it is sent. */
export async function askForFilter(view, chosen, apply) {
  const { list } = await query(
    `query ($filter: TaskFilter) { list: ${view.source}(filter: $filter, first: 1) { facets(by: DEFINITION) { value label count } } }`,
    { filter: view.filter },
  );
  const choice = (key, label, format, pairs) =>
    !(key in view.filter) &&
    field(key, label, format, { options: options(pairs), hints: { placeholder: "Any" } });
  const fields = [
    choice(
      "definitionKeys",
      "Kind",
      "MULTI_SELECT",
      list.facets.map(({ value, label, count }) => [
        value,
        `${value === "adhoc" ? "Task" : label} (${count})`,
      ]),
    ),
    view.source === "tasks" &&
      choice(
        "status",
        "Status",
        "MULTI_SELECT",
        STATUSES.map((status) => [status, inWords(status)]),
      ),
    choice(
      "priority",
      "Priority",
      "SINGLE_SELECT",
      PRIORITIES.slice(0, -1).map(([gte, name]) => [{ gte }, `At least ${name.toLowerCase()}`]),
    ),
    choice("claimed", "Claim", "SINGLE_SELECT", [
      [false, "Unclaimed"],
      [true, "Claimed"],
    ]),
    !view.filter.dueAt && field("dueBefore", "Due before", "DATETIME"),
  ].filter(Boolean);
  const given = { ...chosen, dueBefore: chosen.dueAt?.lt };
  askFor({
    title: "Filter",
    fields: fields.map((each) => ({ ...each, value: given[each.key] })),
    label: "Apply",
    send({ dueBefore, ...parts }) {
      // To the API an empty list matches nothing, but here it means that nothing was ticked.
      const filter = Object.fromEntries(Object.entries(parts).filter(([, value]) => value.length !== 0));
      apply({ ...filter, ...(dueBefore && { dueAt: { lt: dueBefore } }) });
    },
  });
}
