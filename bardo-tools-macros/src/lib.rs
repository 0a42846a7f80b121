//! The attributes that define a Bardo tool. Use them through `bardo_tools::prelude`.

mod attr;
mod data;
mod errors;
mod expand;
mod signature;

use proc_macro::TokenStream;
use quote::quote;
use syn::{ItemFn, parse_macro_input};

use crate::errors::Errors;

/// Turns an async function into a tool of the catalog.
///
/// The first argument is the `&ToolContext`; the others are the tool's parameters. The function
/// and each parameter need a doc comment, which is what a model reads. An `Option` type or
/// `#[default(json)]` makes a parameter optional. The function stays an ordinary function.
///
/// | Key | Meaning |
/// |---|---|
/// | `category = Trading` | Required. A `Category`, which decides profiles and Agent Card skill |
/// | `write = false` | Required. `false` reads, `local` changes local state, `true` returns a `Plan` |
/// | `example = { "token": "WETH" }` | Arguments that work on the devnet |
/// | `keywords = ["worth"]` | Words for search that the description lacks |
/// | `public` | Callers other than the owner may use it |
/// | `price = Quote` | A `PriceClass`; the default follows from category and `write` |
/// | `exit` | The write unwinds something that the wallet holds |
/// | `risk = Leverage` | A `Risk` of the write, which `conservative` leaves out |
/// | `timeout = 120` | Seconds that a call may take, where the configured default is too short |
/// | `deprecated(sunset = "2027-06-30", note = "Use x.")` | The tool goes away on that date |
#[proc_macro_attribute]
pub fn tool(args: TokenStream, item: TokenStream) -> TokenStream {
    let mut function = parse_macro_input!(item as ItemFn);
    let mut errors = Errors::default();
    let keys = errors.keep(attr::parse(args.into()));
    let signature = signature::take(&mut function, &mut errors);

    // The function is emitted even after a mistake, so that its callers raise no further errors.
    let definition = match (keys, signature) {
        (Some(keys), Some(signature)) if errors.is_empty() => expand::definition(&keys, &signature),
        _ => {
            function.attrs.push(syn::parse_quote!(#[allow(dead_code)]));
            errors.into_tokens()
        }
    };
    quote! {
        #[allow(clippy::too_many_arguments, clippy::unused_async)]
        #function
        #definition
    }
    .into()
}

/// Makes a struct or enum usable in a tool's result: derives `Debug`, `Serialize` and `JsonSchema`.
///
/// Enum variants are written in `snake_case`. `#[serde(..)]` attributes work as usual.
#[proc_macro_attribute]
pub fn output(args: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(args as syn::parse::Nothing);
    data::derive(parse_macro_input!(item), &quote!(::bardo_tools::__private::serde::Serialize))
        .into()
}

/// Makes a struct or enum usable as a tool's parameter: derives `Debug`, `Deserialize` and
/// `JsonSchema`.
///
/// Enum variants are written in `snake_case`. `#[serde(..)]` attributes work as usual.
#[proc_macro_attribute]
pub fn input(args: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(args as syn::parse::Nothing);
    data::derive(parse_macro_input!(item), &quote!(::bardo_tools::__private::serde::Deserialize))
        .into()
}
