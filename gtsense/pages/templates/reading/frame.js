// The frame fits its text, up to a screenful. It shrinks only with a new width, so that cells below keep still.
const TALLEST = 600;
let width, height;
new ResizeObserver(() => {
  if (width !== innerWidth) [width, height] = [innerWidth, 0];
  height = Math.max(height, Math.ceil(document.body.getBoundingClientRect().height));
  if (window.frameElement) frameElement.style.height = `${Math.min(height, TALLEST)}px`;
}).observe(document.body);
