import { Icon, type IconName } from "../../components/Icon";

interface ToolProps {
  icon: IconName;
  label: string;
  onClick: () => void;
}

export function Tool({ icon, label, onClick }: ToolProps) {
  return (
    <button type="button" className="form-tool" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
