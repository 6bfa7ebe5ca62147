import Form from "@rjsf/core";
import { type ErrorSchema, ErrorSchemaBuilder, type RJSFSchema, type UiSchema } from "@rjsf/utils";
import validator from "@rjsf/validator-ajv8";
import { useState } from "react";
import type { DrawnFormFragment, RefusalFragment } from "./generated";

interface Props {
  form: DrawnFormFragment;
  action: string;
  /** Runs the mutation, and gives its refusal if there is one. */
  send: (request: { payload: unknown; idempotencyKey: string }) => Promise<RefusalFragment | undefined>;
}

export function PayloadForm({ form, action, send }: Props) {
  const [values, setValues] = useState(form.values);
  const [idempotencyKey, setIdempotencyKey] = useState(() => crypto.randomUUID());
  const [sending, setSending] = useState(false);
  const [fault, setFault] = useState<{ message: string; fields?: ErrorSchema }>();

  async function submit(payload: unknown) {
    setSending(true);
    setFault(undefined);
    try {
      const refusal = await send({ payload, idempotencyKey });
      // Only an answer ends an attempt. Without one the key stays, so that trying again cannot act twice.
      setIdempotencyKey(crypto.randomUUID());
      setFault(refusal && { message: refusal.message, fields: underFields(refusal) });
    } catch (error) {
      setFault({ message: (error as Error).message });
    } finally {
      setSending(false);
    }
  }

  return (
    <Form
      schema={(form.schema ?? { type: "object" }) as RJSFSchema}
      uiSchema={form.uiSchema as UiSchema}
      formData={values}
      validator={validator}
      extraErrors={fault?.fields}
      showErrorList="bottom"
      onChange={({ formData }) => setValues(formData)}
      onSubmit={({ formData }) => submit(form.schema ? formData : null)}
    >
      {fault && <p role="alert">{fault.message}</p>}
      <button disabled={sending}>{action}</button>
    </Form>
  );
}

/** A violation's path is a JSON Pointer, such as /lines/0/price. */
function underFields({ violations }: RefusalFragment): ErrorSchema {
  const errors = new ErrorSchemaBuilder();
  for (const { path, message } of violations) {
    const names = path.split("/").slice(1);
    errors.addErrors(
      message,
      names.map((name) => name.replaceAll("~1", "/").replaceAll("~0", "~")),
    );
  }
  return errors.ErrorSchema;
}
