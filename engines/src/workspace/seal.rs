//! The format of `secrets.enc`: `JARVISWS`, a version byte, a 24-byte nonce, and the contents
//! under XChaCha20-Poly1305, which also authenticates the first two.

use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};

pub(super) type Key = [u8; 32];

const MAGIC: &[u8] = b"JARVISWS";
const VERSION: u8 = 1;
const NONCE: usize = 24;

pub(super) enum OpenError {
    /// Or sealed under another key.
    Damaged,
    Newer(u8),
}

pub(super) fn random<const N: usize>() -> std::io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    Ok(bytes)
}

pub(super) fn seal(key: &Key, contents: &[u8]) -> std::io::Result<Vec<u8>> {
    let (header, nonce) = ([MAGIC, &[VERSION]].concat(), random::<NONCE>()?);
    let sealed = XChaCha20Poly1305::new(key.into())
        .encrypt(&nonce.into(), Payload { msg: contents, aad: &header });
    Ok([&header, &nonce[..], &sealed.map_err(std::io::Error::other)?].concat())
}

pub(super) fn open(key: &Key, blob: &[u8]) -> Result<Vec<u8>, OpenError> {
    let rest = match blob.strip_prefix(MAGIC) {
        Some([VERSION, rest @ ..]) => rest,
        Some(&[version, ..]) if version > VERSION => return Err(OpenError::Newer(version)),
        _ => return Err(OpenError::Damaged),
    };
    let (nonce, sealed) = rest.split_first_chunk::<NONCE>().ok_or(OpenError::Damaged)?;
    let payload = Payload { msg: sealed, aad: &blob[..=MAGIC.len()] };
    XChaCha20Poly1305::new(key.into())
        .decrypt(nonce.into(), payload)
        .map_err(|_| OpenError::Damaged)
}
