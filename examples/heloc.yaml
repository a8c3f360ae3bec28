model: {name: Home equity line of credit (FICO), use: Example on public data}
data:
  target: RiskPerformance
  event: Bad
  special_values: [-7, -8, -9]
decision: {cutoff: 0.6}
# The directions are FICO's. In the two MaxDelq scales, the highest or lowest codes stand outside the order.
features:
  ExternalRiskEstimate: {direction: decreasing}
  MSinceOldestTradeOpen: {direction: decreasing}
  MSinceMostRecentTradeOpen: {direction: decreasing}
  AverageMInFile: {direction: decreasing}
  NumSatisfactoryTrades: {direction: decreasing}
  NumTrades60Ever2DerogPubRec: {direction: increasing}
  NumTrades90Ever2DerogPubRec: {direction: increasing}
  PercentTradesNeverDelq: {direction: decreasing}
  MSinceMostRecentDelq: {direction: decreasing}
  MaxDelq2PublicRecLast12M: {direction: decreasing, special_values: [-7, -8, -9, 8, 9]}
  MaxDelqEver: {direction: decreasing, special_values: [-7, -8, -9, 1, 9]}
  NumTotalTrades: {direction: none}
  NumTradesOpeninLast12M: {direction: increasing}
  PercentInstallTrades: {direction: none}
  MSinceMostRecentInqexcl7days: {direction: decreasing}
  NumInqLast6M: {direction: increasing}
  NumInqLast6Mexcl7days: {direction: increasing}
  NetFractionRevolvingBurden: {direction: increasing}
  NetFractionInstallBurden: {direction: increasing}
  NumRevolvingTradesWBalance: {direction: none}
  NumInstallTradesWBalance: {direction: none}
  NumBank2NatlTradesWHighUtilization: {direction: increasing}
  PercentTradesWBalance: {direction: none}
