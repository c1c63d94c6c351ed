// Runs when the connection is lost or comes back. Without it, a dead tab would look alive.

export default (_args, page, event) => {
  document.getElementById("offline")?.remove();
  if (event.event_name !== "connection_lost") return;
  if (page.roots().length === 0) return; // it was signed out, and says so itself
  const notice = Object.assign(document.createElement("div"), { id: "offline", role: "alert" });
  notice.textContent = "The server cannot be reached. Your work so far is saved: reload to go on.";
  notice.style = `position: fixed; inset: 0; z-index: 1000; display: grid; place-items: center;
    background: #ffffffe0; color: #1d2430; font: 600 16px system-ui, sans-serif`;
  document.body.append(notice);
};
