"""What a study asks about: the kinds of limit, each with its judge, and the objective."""

from rsfeas.criteria.average import USUAL_RAREST, Average, Maximize, Minimize, Objective
from rsfeas.criteria.chance import Chance, shift
from rsfeas.criteria.constraint import KINDS, Constraint, Share, limit_words, register
from rsfeas.criteria.criterion import amount, money, percent
from rsfeas.criteria.mean import Mean
from rsfeas.criteria.percentile import Percentile
from rsfeas.criteria.ratio import Ratio

register(Chance)
register(Mean)
register(Ratio)
register(Percentile)
