import { useMutation, useSubscription } from "@apollo/client/react";
import { Fragment, useState } from "react";
import { ClaimDocument, CompleteDocument, TaskChangedDocument, type TaskDetailsFragment } from "./generated";
import { PayloadForm } from "./PayloadForm";

export function TaskPane({ id }: { id: string }) {
  // Its first result is the task as it is now, so no query is needed.
  const { data, error } = useSubscription(TaskChangedDocument, { variables: { id } });
  if (error) return <p role="alert">{error.message}</p>;
  if (!data) return <p>Loading…</p>;
  return data.taskChanged ? <Task task={data.taskChanged} /> : <p>This task is no longer yours to see.</p>;
}

function Task({ task }: { task: TaskDetailsFragment }) {
  const [claim, claiming] = useMutation(ClaimDocument, { variables: { id: task.id }, errorPolicy: "all" });
  const [complete] = useMutation(CompleteDocument);
  const [chosen, choose] = useState(task.decisions[0]?.name);
  // Kept from when the task was opened: a version that arrives later has not been reviewed.
  const [subject] = useState(task.subject);
  const decision = task.decisions.find(({ name }) => name === chosen);
  const claimFault = claiming.error ?? claiming.data?.taskClaim.userErrors[0];

  return (
    <>
      <h2>{task.title}</h2>
      <p role="status">{task.status === "OPEN" && task.claimedBy ? `Claimed by ${task.claimedBy}` : task.status}</p>
      {subject && <p>{[subject.type, subject.key, subject.version].join(" ")}</p>}
      <dl>
        {task.dataFields.map(({ key, label, value }) => (
          <Fragment key={key}>
            <dt>{label}</dt>
            <dd>{typeof value === "string" ? value : JSON.stringify(value)}</dd>
          </Fragment>
        ))}
      </dl>
      {task.actions.includes("CLAIM") && !task.claimedBy && <button onClick={() => claim()}>Claim</button>}
      {claimFault && <p role="alert">{claimFault.message}</p>}

      {/* The form stays while the task is COMPLETING, since a rejection opens the task again. */}
      {decision && (task.status === "OPEN" || task.status === "COMPLETING") && (
        <fieldset disabled={!task.actions.includes("COMPLETE")}>
          <select aria-label="Decision" value={chosen} onChange={(event) => choose(event.target.value)}>
            {task.decisions.map(({ name, label }) => (
              <option key={name} value={name}>
                {label}
              </option>
            ))}
          </select>
          <PayloadForm
            key={decision.name}
            form={decision.form}
            action={decision.label}
            send={async (request) => {
              const reviewedSubjectVersion = subject?.version;
              const input = { ...request, id: task.id, decision: decision.name, reviewedSubjectVersion };
              return (await complete({ variables: { input } })).data?.taskComplete.userErrors[0];
            }}
          />
        </fieldset>
      )}
    </>
  );
}
