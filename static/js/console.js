// What every page needs. Pages hold no script of their own, so markup asks for behaviour with data- attributes.

// The server writes times in this zone. It refuses a name that it does not know.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.cookie = `pushadmin_zone=${zone}; path=/; max-age=31536000; samesite=lax`;

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  target.closest("[data-closes]")?.closest("dialog").close();
});

// A poll that fails leaves the last numbers on the page, so say that they are old.
document.addEventListener("htmx:finally:request", ({ target, detail }) => {
  if (target.id?.startsWith("poll-")) document.getElementById("stale").hidden = detail.ctx.response?.status === 200;
});

document.querySelector("[aria-invalid=true]")?.focus();
// On a phone the menu scrolls sideways.
const current = document.querySelector(".rail [aria-current]");
if (current) current.parentElement.scrollLeft = current.offsetLeft - current.offsetWidth;
