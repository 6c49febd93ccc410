// The reference is drawn from the /openapi.yaml of the server that serves it, so the two cannot differ.
import { render } from "preact";
import { useEffect } from "preact/hooks";
import "../styles/reference.css";
import { useLoad } from "../state/useLoad";
import { Brand } from "../ui/Brand";
import { Prose } from "./parts";
import { OperationSection, RouteName, SchemaSection } from "./sections";
import { loadSpec, operationsOf, type Spec } from "./spec";

const firstCall = `export AUDITAPI_URL=${new URL(".", location.href).href.slice(0, -1)}
export AUDITAPI_KEY=$(auditapi keys create --tenant acme --can read,write)
curl "$AUDITAPI_URL/v1/events?limit=3" -H "Authorization: Bearer $AUDITAPI_KEY"`;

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
    <main class="reference">
      <header>
        <h1>API reference</h1>
        <Prose text={spec.info.description} />
        <h2>Getting a key</h2>
        <Prose text="On the server's machine, `auditapi keys create` prints a key, and makes its tenant if that is new. A key with `admin` can make more with `POST /v1/keys`. Send it in the header `Authorization: Bearer KEY`." />
        <pre>{firstCall}</pre>
      </header>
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
      <article>
        <h2>Operations</h2>
        {routes.map((route) => (
          <OperationSection key={route.operationId} spec={spec} route={route} />
        ))}
        <h2 id="schemas">Schemas</h2>
        {Object.entries(spec.components.schemas).map(([name, schema]) => (
          <SchemaSection key={name} name={name} schema={schema} />
        ))}
      </article>
    </main>
  );
}

render(<Page />, document.body);
