// Runs when the connection is lost. The server empties the page first if its sign-in has ended.

export default (_args, page) => {
  if (page.roots().length > 0 || document.getElementById("signed-out")) return;
  const notice = Object.assign(document.createElement("div"), { id: "signed-out", role: "alert" });
  const link = Object.assign(document.createElement("a"), { href: "", textContent: "Sign in again" });
  link.style = "color: #24405f";
  notice.append("You are signed out.", link);
  notice.style = `position: fixed; inset: 0; z-index: 1000; display: grid; place-content: center; gap: 8px;
    text-align: center; background: #f1f3f6; color: #1d2430; font: 600 16px system-ui, sans-serif`;
  document.body.append(notice);
};
