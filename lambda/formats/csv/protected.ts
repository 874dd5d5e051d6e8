// How exports keep a spreadsheet from taking a code for a number, or text for a formula.

/** How a cell starts that a spreadsheet runs. A pattern for JavaScript and for the engine. */
export const FORMULA = String.raw`(?:[\t\r]|\s*[-+=@＝＋－＠])`;

/** `="007"` or `'=1`. One of its groups is the text. */
export const PROTECTED = new RegExp(`^="([^"]*)"$|^'(${FORMULA}[^]*)(?<!')$`);
