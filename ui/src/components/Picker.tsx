import { type KeyboardEvent, type MouseEvent, useId, useState } from "react";
import { flushSync } from "react-dom";
import { number } from "../lib/format";
import { Dialog } from "./Dialog";
import { Icon, type IconName } from "./Icon";

export interface Option {
  key: string;
  name: string;
  note?: string;
  icon?: IconName;
  /** Lets it be opened in another tab. */
  href?: string;
}

interface PickerProps<One> {
  label: string;
  options: One[];
  onPick: (option: One) => void;
  onClose: () => void;
}

interface ChooserProps<One> extends PickerProps<One> {
  inputLabel?: string;
  placeholder?: string;
  text: string;
  onText: (text: string) => void;
}

const MOST_SHOWN = 50;
const reveal = (element: Element | null) => void element?.scrollIntoView({ block: "nearest" });

/** A dialog in which typing narrows a list. */
export function Picker<One extends Option>({ options, ...props }: PickerProps<One>) {
  const [text, setText] = useState("");
  const wanted = text.trim().toLowerCase();
  const words = wanted.split(/\s+/);
  const rank = ({ name }: One) =>
    Number(name.toLowerCase() === wanted) + Number(name.toLowerCase().includes(wanted));
  const fitting = options
    .filter(({ name, note = "" }) =>
      words.every((word) => `${name} ${note}`.toLowerCase().includes(word)),
    )
    .sort((a, b) => rank(b) - rank(a));
  return <Chooser {...props} options={fitting} text={text} onText={setText} />;
}

/** The same, for a caller that finds the options itself. */
export function Chooser<One extends Option>(props: ChooserProps<One>) {
  const { label, inputLabel = label, placeholder = label, options, text } = props;
  const [steps, setSteps] = useState(0);
  const shown = options.slice(0, MOST_SHOWN);
  const chosen = shown.at(steps % shown.length);
  const id = useId();

  const pick = (option: One) => {
    // Closing gives the focus back, which must not undo what the pick does with it.
    flushSync(props.onClose);
    props.onPick(option);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "ArrowDown") setSteps(steps + 1);
    else if (event.key === "ArrowUp") setSteps(steps - 1);
    else if (event.key === "Enter" && chosen) pick(chosen);
    else return;
    event.preventDefault();
  };
  const onClick = (event: MouseEvent, option: One) => {
    if (option.href && (event.ctrlKey || event.metaKey || event.shiftKey)) return;
    event.preventDefault();
    pick(option);
  };

  return (
    <Dialog label={label} className="palette" onClose={props.onClose}>
      <label>
        <Icon name="search" />
        <input
          role="combobox"
          aria-label={inputLabel}
          aria-expanded="true"
          aria-controls={id}
          aria-activedescendant={chosen && `${id}-${shown.indexOf(chosen)}`}
          placeholder={placeholder}
          autoComplete="off"
          spellCheck={false}
          maxLength={200}
          value={text}
          onChange={(event) => {
            props.onText(event.target.value);
            setSteps(0);
          }}
          onKeyDown={onKeyDown}
        />
      </label>
      <div id={id} role="listbox" aria-label="Results">
        {shown.map((one, index) => (
          <a
            key={one.key}
            id={`${id}-${index}`}
            ref={one === chosen ? reveal : undefined}
            role="option"
            tabIndex={-1}
            aria-selected={one === chosen}
            href={one.href}
            onClick={(event) => onClick(event, one)}
          >
            {one.icon && <Icon name={one.icon} />}
            <span className="grow">{one.name}</span>
            <span className="note">{one.note}</span>
          </a>
        ))}
      </div>
      <footer className="note row spread">
        <span>
          <kbd>↑</kbd> <kbd>↓</kbd> move <kbd>Enter</kbd> choose <kbd>Esc</kbd> close
        </span>
        <span role="status">
          {!options.length && "Nothing found"}
          {options.length > MOST_SHOWN && `${MOST_SHOWN} of ${number(options.length)}`}
        </span>
      </footer>
    </Dialog>
  );
}
