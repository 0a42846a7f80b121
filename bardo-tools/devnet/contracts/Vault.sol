// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

import {ERC20, ERC4626, IERC20} from "@openzeppelin/contracts/token/ERC20/extensions/ERC4626.sol";

/// A vault with 18-decimal shares of a 6-decimal asset, so that mixing up the two shows.
contract UsdcVault is ERC4626 {
    constructor(IERC20 usdc) ERC20("Devnet USDC Vault", "vUSDC") ERC4626(usdc) {}

    function _decimalsOffset() internal pure override returns (uint8) {
        return 12;
    }
}
