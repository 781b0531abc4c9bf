// The query page: Ctrl+Enter runs the query, and an example runs as soon as it is chosen.

const queryForm = document.getElementById("query-form");

queryForm.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) queryForm.requestSubmit();
});

// The address keeps the query, so that it can be bookmarked and outlasts a reload.
queryForm.addEventListener("submit", () => {
  const search = `?${new URLSearchParams({ query: queryForm.elements.query.value })}`;
  history.replaceState(null, "", search.length < 4000 ? search : location.pathname);
});

for (const link of document.querySelectorAll("a[data-example]")) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    queryForm.elements.query.value = new URL(link.href).searchParams.get("query");
    queryForm.requestSubmit();
  });
}
