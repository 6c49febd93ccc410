import type { ComponentChildren } from "preact";
import { Text } from "./Text";

export function Panel(props: {
  title: string;
  class?: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class={`panel ${props.class ?? ""}`} aria-label={props.title}>
      <header>
        <h2>
          <Text>{props.title}</Text>
        </h2>
        {props.aside}
      </header>
      {props.children}
    </section>
  );
}
