import type { VNode } from 'preact';

export function Logo(): VNode {
  return (
    <span class="logo">
      <img src={document.querySelector<HTMLLinkElement>('link[rel=icon]')!.href} alt="" width={24} height={24} />
      <span>dagtide</span>
    </span>
  );
}
