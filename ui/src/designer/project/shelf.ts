import { navigate } from "wouter/use-browser-location";
import { address } from "../../lib/address";
import { removeDraft, storedDraft, storedDrafts } from "./drafts";
import { type Contents, Project } from "./Project";

// While the page lives, a project keeps its history, its files' handles, and what was not stored.
const shelves = new Map<string, Project[]>();
const shelfOf = (user: string) => shelves.get(user) ?? [];

export const addressOf = (id: string) => address("/designer", { draft: id });

function shelve(user: string, project: Project) {
  const others = shelfOf(user).filter((one) => one.keeper.id !== project.keeper.id);
  shelves.set(user, [...others, project]);
  return project;
}

export function begin(user: string, contents: Contents, { replace = false } = {}) {
  for (const { id, isEdited } of storedDrafts(user)) if (!isEdited) discard(user, id);
  const project = shelve(user, new Project(user, contents));
  project.keeper.keep();
  navigate(addressOf(project.keeper.id), { replace });
  return project;
}

export function resume(user: string, id: string) {
  const open = shelfOf(user).find((one) => one.keeper.id === id);
  if (open && (open.keeper.isOwed || !open.keeper.isOvertaken)) return open;
  const stored = storedDraft(user, id);
  return stored && shelve(user, new Project(user, stored, stored));
}

export function draftsOf(user: string) {
  const owed = shelfOf(user).flatMap(({ keeper }) => (keeper.isOwed ? [keeper.draft] : []));
  const stored = storedDrafts(user).filter(({ id }) => !owed.some((one) => one.id === id));
  return [...owed, ...stored]
    .filter((one) => one.isEdited)
    .sort((a, b) => b.at.localeCompare(a.at));
}

export function discard(user: string, id: string) {
  const keepers = Map.groupBy(shelfOf(user), (one) => one.keeper.id === id);
  for (const { keeper } of keepers.get(true) ?? []) keeper.discard();
  shelves.set(user, keepers.get(false) ?? []);
  removeDraft(user, id);
}

/** Returns whether anything is still not stored. */
function keepAll() {
  const owed = [...shelves.values()].flat().filter(({ keeper }) => keeper.isOwed);
  for (const { keeper } of owed) keeper.keep();
  return owed.some(({ keeper }) => keeper.isOwed);
}

addEventListener("beforeunload", (event) => keepAll() && event.preventDefault());
document.addEventListener("visibilitychange", keepAll);
