// Pointing at a route or a flow, in its table or on its map, lights it up in both.
document.addEventListener("mouseover", ({ target }) => {
  const route = target.closest("[data-route]")?.dataset.route;
  for (const part of document.querySelectorAll(".lit")) part.classList.remove("lit");
  if (route === undefined) return;
  for (const part of target.closest("section").querySelectorAll("[data-route]"))
    part.classList.toggle("lit", part.dataset.route === route);
});
