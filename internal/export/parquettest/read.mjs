// Prints the rows of a Parquet file as a JSON array. Integers, and times in microseconds, become strings.
import { asyncBufferFromFile, parquetReadObjects } from "hyparquet";
import { compressors } from "hyparquet-compressors";

const file = await asyncBufferFromFile(process.argv[1]);
const rows = await parquetReadObjects({ file, compressors, utf8: false, parsers: { timestampFromMicroseconds: String } });
const spell = (_, value) =>
  typeof value === "bigint" ? String(value) : value instanceof Uint8Array ? Buffer.from(value).toString("hex") : value;
for (const row of rows) {
  for (const [name, value] of Object.entries(row)) {
    if (value && Object.getPrototypeOf(value) === Object.prototype) row[name] = JSON.stringify(value); // a map
  }
}
process.stdout.write(JSON.stringify(rows, spell));
