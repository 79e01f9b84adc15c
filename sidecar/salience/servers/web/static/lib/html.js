// Templates for the page. What is put into one becomes text, never markup: a note may hold HTML.

import htm from "htm";
import { h } from "preact";

export const html = htm.bind(h);
