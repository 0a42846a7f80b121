// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.27;

import "@aave-dao/aave-v3-origin/src/contracts/helpers/AaveProtocolDataProvider.sol" as DataProvider;
import "@aave-dao/aave-v3-origin/src/contracts/instances/ATokenInstance.sol" as DepositToken;
import "@aave-dao/aave-v3-origin/src/contracts/instances/PoolConfiguratorInstance.sol" as Configurator;
import "@aave-dao/aave-v3-origin/src/contracts/instances/PoolInstance.sol" as Pool;
import "@aave-dao/aave-v3-origin/src/contracts/instances/VariableDebtTokenInstance.sol" as DebtToken;
import "@aave-dao/aave-v3-origin/src/contracts/misc/AaveOracle.sol" as Oracle;
import "@aave-dao/aave-v3-origin/src/contracts/misc/DefaultReserveInterestRateStrategyV2.sol" as Rates;
import "@aave-dao/aave-v3-origin/src/contracts/protocol/configuration/ACLManager.sol" as Roles;
import "@aave-dao/aave-v3-origin/src/contracts/protocol/configuration/PoolAddressesProvider.sol" as Provider;
