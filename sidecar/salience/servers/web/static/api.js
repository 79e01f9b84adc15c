// The token moves from the address bar into this tab's storage, so that it is not shared by accident.
const given = new URLSearchParams(location.search).get("token");
if (given) {
  sessionStorage.setItem("token", given);
  history.replaceState(null, "", `/${location.hash}`);
}

export async function call(method, params = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}`, "Content-Type": "application/json" };
  const response = await fetch(`/api/call/${method}`, { method: "POST", headers, body: JSON.stringify(params) }).catch(
    () => Promise.reject(new Error("The server is gone. Start `salience web` again, and open the URL that it prints.")),
  );
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

export const items = async (method, params) => (await call(method, params)).items;
