// Runs in the page. Opens each function, and selects every third row, edge and range in view.
// Gives the title and the amounts of each function's table of costs.
Array.from(document.querySelectorAll(".function"), (_, index) => {
  const click = (element) => element?.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  click(document.querySelector(`[data-function="${index}"]`));
  const title = document.querySelector("#causes h2").textContent;
  const amounts = Array.from(document.querySelectorAll("#causes .amount"), (e) => e.textContent);
  for (const selector of ["#listing .row", "#graph .edge", ".range"]) {
    const count = document.querySelectorAll(selector).length;
    for (let i = 0; i < count; i += 3) click(document.querySelectorAll(selector)[i]);
  }
  return [title, amounts];
});
