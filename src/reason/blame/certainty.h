// What stands against a verdict once it is chosen. A doubt that ranked its candidate is dropped here if it can no
// longer change the answer.
#pragma once

#include "reason/blame/accounts.h"
#include "reason/blame/decision.h"

namespace mosaic {

// `decision` has the account's rivals, and what it leaves unexplained.
Doubts doubts_about_the_verdict(const Account& best, const Decision& decision, const Fates& fates,
                                const Positions& positions, const Outcome& outcome);

}  // namespace mosaic
