import { useState } from "preact/hooks";
import { addValue } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { Chips } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { ValuePicker } from "./ValuePicker";

/** Chooses the steps whose success completes a flow. */
export function FinalSteps() {
  const { scope } = useSnapshot();
  const [open, setOpen] = useState(false);
  const pick = (step: string) => {
    setOpen(false);
    addValue("final_step", step);
  };

  return (
    <>
      <Chips name="final_step" />
      <button type="button" class="add" title="Say which step completes a flow" onClick={() => setOpen(true)}>
        + Final step
      </button>
      {open && (
        <Dialog title="Which step completes a flow?" onClose={() => setOpen(false)}>
          <ValuePicker field="activity_type" scope={scope} onPick={pick} />
        </Dialog>
      )}
    </>
  );
}
