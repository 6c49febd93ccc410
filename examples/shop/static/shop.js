const log = document.querySelector("audit-log");

async function post(path) {
  const response = await fetch(path, { method: "POST" });
  document.querySelector("[role=alert]").textContent = response.ok ? "" : await response.text();
  return response.ok ? response.json() : undefined;
}

async function renew() {
  const answer = await post("audit-token");
  if (answer) log.setAttribute("token", answer.token);
}

log.addEventListener("audit-renew", renew);
document.querySelector("button").addEventListener("click", () => post("orders"));
renew();
