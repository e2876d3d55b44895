/** The rules of harper.js that are used. Most of its others are matters of taste, or wrong more often than right. */

/** These were right on real documentation. */
const TRIED = 'AnA QuantifierNeedsOf TheMy'

/** These look for fixed phrases that are never right, such as "could of" and "per say". */
const PHRASES = `AdNauseam AllIntentsAndPurposes AllOfASudden AnAnother AsOpposedTo BareInMind BatedBreath BeckAndCall Cant
  CaseInPoint CorrectNumberSuffix CriteriaPhenomena DespiteOf Didnt DoubleModal EludedTo EnMasse EnRoute FreeRein HadOf
  InLieuOf IsBeenAuxSequence LetAlone ModalOf MootPoint MoreBetter OfCourse OneAndTheSame OneFellSwoop PeaceOfMind PerSe
  PiqueInterest SneakPeekPreview StatuteOfLimitations SupposedTo TheAnother TransposedSpace TrialAndError ViceVersa
  WhetYourAppetite WreakHavoc`

export const PRECISE_RULES = new Set(`${TRIED} ${PHRASES}`.split(/\s+/))
