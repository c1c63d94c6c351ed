// Runs when the connection is lost. The server empties the page first if its sign-in has ended.

// A tab that was loading or asleep can miss that, so it asks.
async function isRefused() {
  const response = await fetch(location.href, { redirect: "manual" }).catch(() => null);
  return response?.type === "opaqueredirect" || response?.status === 403;
}

export default async (_args, page) => {
  if (page.roots().length > 0 && !(await isRefused())) return;
  for (const root of [...page.roots()]) page.remove_root(root, { sync: false });
  for (const id of ["offline", "signed-out"]) document.getElementById(id)?.remove();
  const notice = Object.assign(document.createElement("div"), { id: "signed-out", role: "alert" });
  const link = Object.assign(document.createElement("a"), { href: "", textContent: "Sign in again" });
  link.style = "color: #24405f";
  notice.append("You are signed out.", link);
  notice.style = `position: fixed; inset: 0; z-index: 1000; display: grid; place-content: center; gap: 8px;
    text-align: center; background: #f1f3f6; color: #1d2430; font: 600 16px system-ui, sans-serif`;
  document.body.append(notice);
};
