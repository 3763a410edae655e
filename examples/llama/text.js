// The opening of Shakespeare's Sonnet 18 (1609), in modern spelling, with a token for each character.
export const text = `Shall I compare thee to a summer's day?
Thou art more lovely and more temperate:
Rough winds do shake the darling buds of May,
And summer's lease hath all too short a date;`;

export const alphabet = [...new Set(text)].sort();
export const encode = (characters) => Array.from(characters, (character) => alphabet.indexOf(character));
export const decode = (tokens) => Array.from(tokens, (token) => alphabet[token]).join("");
