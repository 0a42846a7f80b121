//! Expands `#[input]`, `#[output]` and `#[derive(Described)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput};

use crate::doc::doc_text;

/// Derives through the catalog's own `serde` and `schemars`, so that a tool's crate needs neither.
pub(crate) fn derive(item: &DeriveInput, serde_trait: &TokenStream) -> TokenStream {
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

/// Makes the first paragraph of the type's doc comment its description, if it has a doc comment.
pub(crate) fn described(item: &DeriveInput) -> Option<TokenStream> {
    let doc = doc_text(&item.attrs)?;
    let description = doc.split("\n\n").next()?;
    let (ident, (generics, arguments, bounds)) = (&item.ident, item.generics.split_for_impl());
    Some(quote! {
        impl #generics ::bardo_tools::__private::Described for #ident #arguments #bounds {
            const DESCRIPTION: &'static str = #description;
        }
    })
}
