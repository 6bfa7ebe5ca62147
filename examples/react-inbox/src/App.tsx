import { useQuery } from "@apollo/client/react";
import { useState } from "react";
import { DefinitionsDocument } from "./generated";
import { Inbox } from "./Inbox";
import { StartPane } from "./StartPane";
import { TaskPane } from "./TaskPane";

export function App() {
  const [open, setOpen] = useState<{ taskId?: string; definitionKey?: string }>({});
  // Someone who may start nothing gets an error here, and no menu.
  const definitions = useQuery(DefinitionsDocument).data?.definitions.nodes;

  return (
    <>
      <nav>
        {definitions && (
          <select
            aria-label="Start a workflow"
            value={open.definitionKey ?? ""}
            onChange={(event) => setOpen({ definitionKey: event.target.value })}
          >
            <option value="">Start a workflow…</option>
            {definitions.map(({ key, title }) => (
              <option key={key} value={key}>
                {title}
              </option>
            ))}
          </select>
        )}
        <Inbox openId={open.taskId} onOpen={(taskId) => setOpen({ taskId })} />
      </nav>
      <main>
        {open.taskId && <TaskPane key={open.taskId} id={open.taskId} />}
        {open.definitionKey && <StartPane key={open.definitionKey} definitionKey={open.definitionKey} />}
      </main>
    </>
  );
}
