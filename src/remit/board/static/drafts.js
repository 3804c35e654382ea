// The words that the owner is typing to the team outlive a reload, until they are sent or cancelled.

const FIELDS = '[action="do/tell"] textarea[name], [action="do/comments"] textarea[name]';
const keyOf = (form) => `draft ${form.getAttribute("id")}`;

for (const field of document.querySelectorAll(FIELDS)) {
  field.value = sessionStorage.getItem(keyOf(field.form)) ?? "";
  if (field.value) field.closest("details")?.setAttribute("open", "");
}

document.addEventListener("input", ({ target }) => {
  if (target.matches(FIELDS)) sessionStorage.setItem(keyOf(target.form), target.value);
});

document.addEventListener("reset", ({ target }) => sessionStorage.removeItem(keyOf(target)));
