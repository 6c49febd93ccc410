// The reference is drawn from the /openapi.yaml of the server that serves it, so the two cannot differ.
import { render } from "preact";
import { useEffect } from "preact/hooks";
import "../styles/reference.css";
import { useLoad } from "../state/useLoad";
import { Brand } from "../ui/Brand";
import { Prose } from "./parts";
import { OperationSection, RouteName, SchemaSection } from "./sections";
import { loadSpec, operationsOf, type Spec } from "./spec";

function Page() {
  const { value, error } = useLoad("spec", loadSpec);
  return (
    <>
      <header class="top">
        <a href="./" class="plain">
          <Brand />
        </a>
        <a class="button quiet controls" href="openapi.yaml">
          openapi.yaml
        </a>
      </header>
      {error && (
        <p class="problem" role="alert">
          {error.message}
        </p>
      )}
      {value && <Reference spec={value} />}
    </>
  );
}

function Reference({ spec }: { spec: Spec }) {
  const routes = operationsOf(spec);
  // The browser looked for the fragment's target before it was there.
  useEffect(() => document.getElementById(location.hash.slice(1))?.scrollIntoView(), []);

  return (
    <div class="reference">
      <nav aria-label="Operations">
        {routes.map((route) => (
          <a key={route.operationId} class="plain" href={`#${route.operationId}`}>
            <RouteName route={route} />
          </a>
        ))}
        <a class="plain" href="#schemas">
          Schemas
        </a>
      </nav>
      <main>
        <h1>API reference</h1>
        <Prose text={spec.info.description} />
        <Prose text="Send a key in the header `Authorization: Bearer KEY`." />
        <h2>Operations</h2>
        {routes.map((route) => (
          <OperationSection key={route.operationId} spec={spec} route={route} />
        ))}
        <h2 id="schemas">Schemas</h2>
        {Object.entries(spec.components.schemas).map(([name, schema]) => (
          <SchemaSection key={name} name={name} schema={schema} />
        ))}
      </main>
    </div>
  );
}

render(<Page />, document.body);
