// Each pane follows the state by itself, and knows no other.

import "./header.js";
import "./matrix.js";
import "./parallel.js";
import "./review.js";
import "./rules.js";
import "./scatter.js";
import "./table.js";
import "./weights.js";
import { change } from "./state.js";

change();
