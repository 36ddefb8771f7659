// Restores the view and the corrections, and tells the styles how tall the two bars are.
const view = data.editable && history.state?.page === data.digest ? history.state : null;
filters = view?.filters ?? filters;
if (data.editable) loadEdits();
setCorrecting(view?.correcting ?? edits.length > 0);
refresh();

for (const bar of [form, byId("tools")]) {
  new ResizeObserver(() => document.body.style.setProperty(`--${bar.id}`, `${bar.offsetHeight}px`)).observe(bar);
}
