// Keeps the phone in step with what is typed.

function mirror() {
  for (const shown of document.querySelectorAll("[data-mirrors]")) {
    shown.textContent = document.getElementById(shown.dataset.mirrors).value.trim();
  }
}

document.addEventListener("input", mirror);
// Back restores the fields without an input event.
window.addEventListener("pageshow", mirror);
