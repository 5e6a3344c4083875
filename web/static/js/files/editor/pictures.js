// Images from a workspace. A data: address has no origin, so an SVG can never run as ours.

import { stamp } from "../drawing.js";
import { size } from "../words.js";

export function picture({ body, mime, size: bytes }, label = "") {
  const { root, image, caption } = stamp("picture");
  const describe = (words) => {
    caption.textContent = [label, words, size(bytes)].filter(Boolean).join(" · ");
  };
  image.onload = () => describe(`${image.naturalWidth} × ${image.naturalHeight}`);
  image.onerror = () => describe("The browser cannot draw this image");
  const reader = new FileReader();
  reader.onload = () => Object.assign(image, { src: reader.result });
  reader.readAsDataURL(new Blob([body], { type: /^image\/[\w+.-]+$/.test(mime) ? mime : "" }));
  return root;
}
