const form = document.getElementById("compose");

// Back may fetch this page afresh. With the key in its address, that leads to the draft and not to a second one.
form.addEventListener("submit", () => history.replaceState(null, "", `?key=${form.elements.key.value}`));

// Back restores the fields without an input event.
window.addEventListener("pageshow", () => form.dispatchEvent(new Event("input")));

// Enter would otherwise go on to the review.
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("#samples input")) return;
  event.preventDefault();
  if (event.target.id === "person") form.requestSubmit(form.querySelector("[value=as_person]"));
});
