//! Expands `#[input]` and `#[output]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput};

/// Derives through the catalog's own `serde` and `schemars`, so that a tool's crate needs neither.
pub(crate) fn derive(item: DeriveInput, serde_trait: &TokenStream) -> TokenStream {
    let variant_case =
        matches!(item.data, Data::Enum(_)).then(|| quote!(#[serde(rename_all = "snake_case")]));
    quote! {
        #[derive(::core::fmt::Debug, #serde_trait, ::bardo_tools::__private::schemars::JsonSchema)]
        #[serde(crate = "::bardo_tools::__private::serde")]
        #[schemars(crate = "::bardo_tools::__private::schemars")]
        #variant_case
        #item
    }
}
