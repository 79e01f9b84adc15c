"""Function words, which say nothing of what a text is about."""

ENGLISH = frozenset(
    """
    a about above after again all also am an and any are aren as at be because been before being below between
    both but by can could couldn d did didn do does doesn doing don down during each few for from further had
    has hasn have haven having he her here hers herself him himself his how i if in into is isn it its itself
    just ll m me more most my myself no nor not now of off on once only or other our ours ourselves out over own
    re s same she should shouldn so some such t than that the their theirs them themselves then there these
    they this those through to too under until up us ve very was wasn we were weren what when where which while
    who whom why will with would wouldn you your yours yourself
    hello hey hi ok okay please thank thanks yeah yep yes
    """.split()  # noqa: SIM905
)

# Those that are also English words, or common in code, are left out.
OTHER_LANGUAGES = frozenset(
    """
    aber auch auf aus bei bitte danke dass das dem den der ein eine einem einen einer für haben ich ist kann
    mein meine mit nach nicht noch oder sich sie sind und uns vom von vor wann warum welche welchem welchen
    welcher wie wir wird wo zum zur
    aux avec ce cette dans des du elle est et je la le les mais merci mes ne nous où pas pourquoi quand que quel
    quelle qui sont sur une vous
    como cómo con cuál cuándo dónde el es esta está este gracias hay hola las los para pero por qué se su una
    até da das em não obrigado onde qual são uma você
    che della di dove gli grazie il nel perché sono
    een het hoe ik niet voor waar wat zijn
    czy gdzie jak jest nie się och att är inte
    а бы был была было в во вот вы где да для до если есть же за и из или к как какая какие каком какой когда
    кто ли мне мы на нас наш не нет но о он она они от по почему привет с со спасибо так там то ты у уже что это я
    де і коли та це що як який
    και να το η ο σε την της του με για είναι πώς τι
    في من على إلى عن ما هل أين كيف متى هذا هذه هو هي
    של את על עם מה איך איפה זה לא
    और का की के को क्या कहाँ कैसे में से है हैं पर यह
    """.split()  # noqa: SIM905
)

# Scripts without spaces are matched by pairs of characters. A pair with one of these is no evidence.
PARTICLES = frozenset("的了是吗呢吧啊在我你他她们这那什么怎哪个和也就都很请谢")

# Korean attaches these to a word, and starts its questions with those.
KOREAN_ENDINGS = "에서 으로 예요 이에요 인가요 입니다 은 는 이 가 을 를 에 의 도 요".split()  # noqa: SIM905
KOREAN_QUESTIONS = "언제", "어디", "무엇", "어떻", "어떤", "누구", "뭐", "왜"

# A prompt made of these alone only steers the conversation.
SMALL_TALK = """
    agree ahead alright awesome bye carry continue cool correct done exactly excellent finish fine go going good
    got great keep later let lgtm like look lot make matter mind morning much never next nice nope one perfect
    proceed retry right see seem sense sorry sound start still stop sure try wait well work wrong
"""
