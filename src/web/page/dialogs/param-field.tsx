import type { VNode } from 'preact';
import type { ShownParam } from '../../api/dags.js';
import { Checkbox, Field, Input, JsonInput, Select } from '../ui/fields.js';
import { kindOf } from './param-values.js';

interface ParamFieldProps {
  param: ShownParam;
  value: string;
  onEdit(value: string): void;
}

export function ParamField({ param, value, onEdit }: ParamFieldProps): VNode {
  const { name, schema, description, required, secret } = param;
  const title = typeof schema.title === 'string' ? schema.title : name;
  if (kindOf(param) === 'boolean') {
    return (
      <div class="field">
        <Checkbox label={title} value={value === 'true'} onEdit={(checked) => onEdit(String(checked))} />
        {description && <small>{description}</small>}
      </div>
    );
  }
  const hints = [
    description,
    rangeOf(schema),
    secret && !required && 'Leave it empty for the default, which is hidden.',
  ];
  return (
    <Field label={required ? `${title} *` : title} hint={hints.filter(Boolean).join(' · ')}>
      <Control param={param} value={value} onEdit={onEdit} />
    </Field>
  );
}

function Control({ param, ...editing }: ParamFieldProps): VNode {
  const { schema, required, secret } = param;
  const shared = { ...editing, required };
  switch (kindOf(param)) {
    case 'choice': {
      const choices = (schema.enum as unknown[]).map((choice) => {
        const json = JSON.stringify(choice);
        return [json, typeof choice === 'string' ? choice : json] as const;
      });
      return <Select {...shared} options={param.default === undefined ? [['', 'Choose…'], ...choices] : choices} />;
    }
    case 'number':
      return <Input {...shared} inputMode="decimal" />;
    case 'json':
      return <JsonInput {...shared} placeholder="JSON" />;
    default:
      // A one-line field would drop the line breaks of a default.
      if (schema.format === 'multiline' || String(param.default).includes('\n')) return <JsonInput {...shared} />;
      return <Input {...shared} type={secret ? 'password' : schema.format === 'date' ? 'date' : 'text'} />;
  }
}

function rangeOf({ minimum, maximum }: ShownParam['schema']): string | undefined {
  const [least, most] = [minimum, maximum] as (number | undefined)[];
  if (least === undefined) return most === undefined ? undefined : `At most ${most}`;
  return most === undefined ? `At least ${least}` : `From ${least} to ${most}`;
}
