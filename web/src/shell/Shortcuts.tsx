import type { Screen } from "../screens/screen";
import { Dialog } from "../ui/Dialog";

export function Shortcuts({ tabs, onClose }: { tabs: Screen[]; onClose(): void }) {
  const shortcuts = [
    ["/", "Find an entity, flow, actor or event by id"],
    [`1–${tabs.length}`, tabs.map((tab) => tab.title).join(", ")],
    ["s", "Search"],
    ["f", "Add a filter"],
    ["t", "Set the time range"],
    ["r", "Refresh"],
    ["j k", "Next and previous row"],
    ["Enter", "Open the row"],
    ["Tab", "Go on to Reveal and the links of an open event"],
    ["Esc", "Close"],
  ];
  return (
    <Dialog title="Shortcuts" onClose={onClose}>
      <dl class="shortcuts">
        {shortcuts.map(([keys, meaning]) => (
          <div key={keys}>
            <dt>
              <kbd>{keys}</kbd>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
