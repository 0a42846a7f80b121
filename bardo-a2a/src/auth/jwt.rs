//! What every JWT must pass, whoever issued it.

use bardo_tools::Result;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::de::DeserializeOwned;

use super::INVALID;

/// How far another machine's clock may be from this one's, in seconds.
pub(super) const CLOCK_SKEW: u64 = 30;

/// Requires a subject, this issuer, one of these audiences, and a time within the token's life.
pub(super) fn rules(algorithm: Algorithm, issuer: &str, audiences: &[String]) -> Validation {
    let mut rules = Validation::new(algorithm);
    rules.set_required_spec_claims(&["iss", "aud", "sub", "exp"]);
    rules.set_issuer(&[issuer]);
    rules.set_audience(audiences);
    rules.validate_nbf = true;
    rules.leeway = CLOCK_SKEW;
    rules
}

pub(super) fn claims<T: DeserializeOwned>(
    token: &str,
    key: &DecodingKey,
    rules: &Validation,
) -> Result<T> {
    jsonwebtoken::decode(token, key, rules).map(|token| token.claims).map_err(|error| {
        INVALID.error(match error.kind() {
            ErrorKind::ExpiredSignature => "The token has expired. Get a new one.",
            ErrorKind::ImmatureSignature => "The token is not valid yet.",
            ErrorKind::InvalidIssuer => "The token is from another issuer.",
            ErrorKind::InvalidAudience => "The token is for another audience than this server.",
            ErrorKind::MissingRequiredClaim(_)
            | ErrorKind::InvalidClaimFormat(_)
            | ErrorKind::Json(_) => "The token needs well-formed `iss`, `aud`, `sub` and `exp`.",
            _ => "The token's signature does not hold.",
        })
    })
}
