//! No tool lands without having run: this walks the whole catalog.

use bardo_tools::{Settings, ToolDef, Value, Write};
use bardo_tools_devnet::{Devnet, Options, Protocol};

use crate::support::{Golem, shipped_tools};

#[tokio::test]
async fn every_tool_s_example_runs_and_fits_its_schemas() {
    let options = Options { protocols: Protocol::ALL.to_vec(), ..Options::default() };
    let devnet = Devnet::start(options).await.unwrap();
    let mut settings = Settings::from_toml(&devnet.config_toml(devnet.rpc_url())).unwrap();
    settings.tools.profile = "development".into();
    let golem = Golem::new(settings).unwrap();

    let (tools, mut faults) = (shipped_tools(), Vec::new());
    assert!(tools.iter().any(|tool| tool.name == "uniswap_get_quote"));
    for tool in tools {
        let mut found = unportable(tool.input_schema());
        found.extend(misfits("the example", &tool.example(), tool.input_schema()));
        found.extend(run_example(&golem, tool).await);
        faults.extend(found.iter().map(|fault| format!("{}: {fault}", tool.name)));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

async fn run_example(golem: &Golem, tool: &ToolDef) -> Vec<String> {
    let follows_a_write = tool.example().get("action_id").is_some();
    if tool.write == Write::OnChain || follows_a_write {
        return Vec::new();
    }
    match golem.call(tool.name, tool.example()).await {
        Ok(result) => misfits("the result", &result, tool.output_schema()),
        Err(error) => vec![format!("the example fails: {error}")],
    }
}

fn misfits(what: &str, value: &Value, schema: &Value) -> Vec<String> {
    let validator = jsonschema::draft202012::new(schema).unwrap();
    let errors = validator.iter_errors(value);
    errors.map(|error| format!("{what} at `{}`: {error}", error.instance_path())).collect()
}

/// What some model provider would refuse in an input schema.
fn unportable(schema: &Value) -> Vec<String> {
    let keywords = ["$ref", "$defs", "anyOf", "oneOf", "allOf", "prefixItems", "format"];
    let used = keywords.into_iter().filter(|keyword| schema.get(keyword).is_some());
    let union = schema["type"].is_array().then_some("a list of types");
    let own = used.chain(union).map(|what| format!("the input schema uses {what}"));
    let fields = schema["properties"].as_object().into_iter().flat_map(|fields| fields.values());
    own.chain(fields.chain(schema.get("items")).flat_map(unportable)).collect()
}
