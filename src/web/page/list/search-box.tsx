import { Search } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Input } from '../ui/fields.js';

export function SearchBox({ value, onEdit }: { value: string; onEdit(value: string): void }): VNode {
  const box = useRef<HTMLLabelElement>(null);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== '/' || (event.target as Element).closest('input, textarea, select, dialog')) return;
      event.preventDefault();
      box.current!.control!.focus();
    };
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, []);
  return (
    <label class="search" ref={box}>
      <Search />
      <Input type="search" aria-label="Search DAGs" placeholder="Search DAGs" value={value} onEdit={onEdit} />
      {value === '' && <kbd>/</kbd>}
    </label>
  );
}
