//! Compiling Solidity with the WebAssembly build of solc.

use serde_json::{Map, json};

use super::{Artifacts, Package, run};
use crate::cache::{Cache, Entry};
use crate::error::Result;
use crate::{Progress, json};

pub(crate) const SOLC_0_8_26: Package = Package { spec: "solc@0.8.26", keep: &["soljson.js"] };

const DRIVER: &str = include_str!("compile.ts");
/// Node's own type stripper, which Node 20 does not ship, and the line that runs a script with it.
const AMARO: Package = Package { spec: "amaro@0.5.3", keep: &["dist/index.js"] };
const RUN_TYPESCRIPT: &str = "eval(require(process.argv[1]).transformSync(process.argv[2]).code)";

/// The name and text of a file in the crate's `contracts` folder.
macro_rules! source {
    ($file:literal) => {
        ($file, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/contracts/", $file)))
    };
}
pub(crate) use source;

/// Sources that are compiled together.
pub(crate) struct Build {
    pub(crate) name: &'static str,
    pub(crate) compiler: Package,
    /// Whether to compile through Yul, which is several times slower and which some sources need.
    pub(crate) via_ir: bool,
    pub(crate) sources: &'static [(&'static str, &'static str)],
    /// The packages that the sources import from.
    pub(crate) imports: &'static [Package],
}

impl Build {
    /// Compiles, unless the result is cached, to one `<Contract>.json` per contract.
    pub(crate) async fn compile(&self, cache: &Cache<'_>) -> Result<Artifacts> {
        let mut sources = Map::new();
        for (file, content) in self.sources {
            sources.insert((*file).to_owned(), json!({ "content": content }));
        }
        let input = json!({
            "language": "Solidity",
            "sources": sources,
            "settings": {
                "viaIR": self.via_ir,
                "optimizer": { "enabled": true },
                "outputSelection": { "*": { "*": ["evm.bytecode.object"] } },
            },
        });

        let input_text = input.to_string();
        let mut inputs = vec![DRIVER, self.compiler.spec, &input_text];
        inputs.extend(self.imports.iter().map(|package| package.spec));
        let staging = match cache.entry("builds", self.name, &inputs).await? {
            Entry::Ready(folder) => return Ok(Artifacts(folder)),
            Entry::Vacant(staging) => staging,
        };

        let compiler = self.compiler.fetch(cache).await?.path("soljson.js");
        let stripper = AMARO.fetch(cache).await?.path("dist/index.js");
        let mut packages = Map::new();
        for package in self.imports {
            let folder = package.fetch(cache).await?.0;
            packages.insert(package.name().to_owned(), folder.to_string_lossy().into());
        }

        cache.report(Progress::Compiling(self.name));
        let job =
            json!({ "compiler": compiler.to_string_lossy(), "packages": packages, "input": input });
        json::write(&staging.path().join("job.json"), &job)?;
        let arguments = ["--eval", RUN_TYPESCRIPT, &stripper.to_string_lossy(), DRIVER];
        run("node", &arguments, staging.path()).await?;
        staging.commit().map(Artifacts)
    }
}
