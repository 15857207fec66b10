// Reads {rows, columns, chunks} on stdin, and prints the screen's rows after each hex chunk.
const { Terminal } = require("@xterm/headless");
const { Unicode11Addon } = require("@xterm/addon-unicode11");

async function main() {
  const { rows, columns, chunks } = JSON.parse(require("fs").readFileSync(0, "utf8"));
  const terminal = new Terminal({ rows, cols: columns, allowProposedApi: true, logLevel: "off" });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  const screens = [];
  for (const chunk of chunks) {
    await new Promise((done) => terminal.write(Buffer.from(chunk, "hex"), done));
    const buffer = terminal.buffer.active;
    const row = (_, y) => buffer.getLine(buffer.baseY + y).translateToString().trimEnd();
    screens.push(Array.from({ length: rows }, row));
  }
  console.log(JSON.stringify(screens));
}

main();
