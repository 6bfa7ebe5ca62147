import { useMutation, useQuery } from "@apollo/client/react";
import { useState } from "react";
import { StartDocument, StartFormDocument } from "./generated";
import { PayloadForm } from "./PayloadForm";

export function StartPane({ definitionKey: key }: { definitionKey: string }) {
  const { data, error } = useQuery(StartFormDocument, { variables: { key }, fetchPolicy: "network-only" });
  const [start, starting] = useMutation(StartDocument);
  const [about, setAbout] = useState({ type: "", key: "", version: "" });

  const workflow = starting.data?.workflowStart.workflow;
  if (workflow) return <p role="status">{`${workflow.title}: ${workflow.status}`}</p>;
  if (error) return <p role="alert">{error.message}</p>;
  if (!data?.definition) return <p>Loading…</p>;
  const { title, version, startForm } = data.definition;

  return (
    <>
      <h2>{title}</h2>
      {/* Your application knows the object that a workflow is about, and would not ask. */}
      <details>
        <summary>Subject</summary>
        {(["type", "key", "version"] as const).map((part) => (
          <label key={part}>
            Subject {part}
            <input value={about[part]} onChange={(event) => setAbout({ ...about, [part]: event.target.value })} />
          </label>
        ))}
      </details>
      <PayloadForm
        form={startForm}
        action="Start"
        send={async (request) => {
          const subject = Object.values(about).some(Boolean) ? { ...about, version: about.version || null } : null;
          const input = { ...request, key, version, subject };
          return (await start({ variables: { input } })).data?.workflowStart.userErrors[0];
        }}
      />
    </>
  );
}
