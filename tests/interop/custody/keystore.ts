// Has ethers open a keystore, and write the same key to another.

import { readFileSync, writeFileSync } from "node:fs";
import { decryptKeystoreJsonSync, encryptKeystoreJsonSync } from "ethers";

const [ours, theirs, password] = process.argv.slice(2) as [string, string, string];
const account = decryptKeystoreJsonSync(readFileSync(ours, "utf8"), password);
writeFileSync(theirs, encryptKeystoreJsonSync(account, password, { scrypt: { N: 1 << 10 } }));
console.log(account.address);
