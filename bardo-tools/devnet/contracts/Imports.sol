// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.26;

// Contracts that their package ships as source only. Importing them has them compiled.
import {MockV3Aggregator} from "@chainlink/contracts/src/v0.8/shared/mocks/MockV3Aggregator.sol";
import {Multicall3} from "@chainlink/contracts/src/v0.8/vendor/multicall/ebd8b64/src/Multicall3.sol";
