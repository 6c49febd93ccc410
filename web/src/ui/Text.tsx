// An emoji is matched first, since joiners and variation selectors are part of how it is spelled.
const invisible = /\p{RGI_Emoji}|([[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{DI}]--[ ]]|^ | $)/gv;
const printableASCII = /^[!-~]([ -~]*[!-~])?$/;
const longestUnbroken = 24;

/**
 * Text from an event. A character that cannot be seen, or that would turn its neighbours round, is shown by its code
 * and still copies as itself. With `lines`, line breaks and tabs are left to do their work.
 */
export function Text(props: { children?: string | null; class?: string; lines?: boolean }) {
  const text = props.children;
  if (!text) return null;
  const wrapping = text.length > longestUnbroken ? "wraps" : "";
  return (
    <bdi class={`${props.class ?? ""} ${wrapping}`.trim() || undefined}>
      {printableASCII.test(text) ? text : marked(text, props.lines)}
    </bdi>
  );
}

function marked(text: string, lines?: boolean) {
  const parts = [];
  let done = 0;
  for (const { 1: character, index } of text.matchAll(invisible)) {
    if (!character || (lines && "\n\r\t".includes(character))) continue;
    const code = `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
    parts.push(text.slice(done, index), <mark data-code={code}>{character}</mark>);
    done = index + character.length;
  }
  return [...parts, text.slice(done)];
}
